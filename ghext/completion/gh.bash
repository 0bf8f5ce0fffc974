
# gh completes no extension's arguments, so `gh factory` is completed here and the rest is left to gh.
__gh-factory_as_extension() { gh factory "$@"; }
__gh-factory_under_gh() {
    if [[ ${COMP_WORDS[1]} == factory ]] && ((COMP_CWORD > 1)); then
        local program=__gh-factory_as_extension rest=${COMP_LINE#*factory}
        local COMP_POINT=$((COMP_POINT - ${#COMP_LINE} + ${#program} + ${#rest}))
        local COMP_LINE=$program$rest COMP_CWORD=$((COMP_CWORD - 1)) COMP_WORDS=("$program" "${COMP_WORDS[@]:2}")
        __start_gh-factory
    else
        # Loading gh's script registers it, so this function takes its place again.
        declare -F __start_gh >/dev/null || { eval "$(gh completion --shell bash)"; complete -o default -F __gh-factory_under_gh gh; }
        __start_gh
    fi
}
complete -o default -F __gh-factory_under_gh gh
