
# gh completes no extension's arguments, so `gh factory` is completed here.
function __gh_factory_is_extension
    set -l words (commandline -opc)
    test "$words[2]" = factory
end
function __gh_factory_under_gh
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    gh factory __complete $words[3..] "$typed" 2>/dev/null | string match -v -r '^:\d+$'
end
# gh's own script erases earlier completions when fish loads it, so it is loaded first.
complete --do-complete 'gh ' >/dev/null
complete -c gh -n __gh_factory_is_extension -k -a '(__gh_factory_under_gh)'
