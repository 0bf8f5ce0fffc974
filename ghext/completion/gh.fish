
# gh completes no extension's arguments, so `gh factory` is completed here.
function __gh_factory_under_gh
    gh factory __complete (commandline -opc)[3..] (commandline -ct) 2>/dev/null | string match -v -r '^:\d+$'
end
complete -c gh -n 'test "$(commandline -opc | string collect | string split \n -f 2)" = factory' -k -a '(__gh_factory_under_gh)'
