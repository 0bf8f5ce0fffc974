
# gh completes no extension's arguments, so `gh factory` is completed here and the rest is left to gh.
__gh-factory_as_extension() { gh factory "$@"; }
__gh-factory_under_gh() {
    if [[ ${words[2]} == factory ]] && ((CURRENT > 2)); then
        words=(__gh-factory_as_extension "${(@)words[3,-1]}")
        ((CURRENT--))
        _gh-factory
    else
        # Loading gh's script registers it, so this function takes its place again.
        ((${+functions[_gh]})) || { eval "$(gh completion --shell zsh)"; compdef __gh-factory_under_gh gh; }
        _gh
    fi
}
compdef __gh-factory_under_gh gh
