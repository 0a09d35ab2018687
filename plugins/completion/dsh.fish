function __dsh_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    $words[1] completion for -- $words[2..] "$word" 2>/dev/null
end
complete -c dsh -a '(__dsh_complete)'
