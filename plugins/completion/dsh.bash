_dsh() {
  local found
  found=$("$1" completion for -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
  COMPREPLY=($found)
}
complete -o default -F _dsh dsh
