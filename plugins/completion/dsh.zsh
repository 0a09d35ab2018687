#compdef dsh
_dsh() {
  local -a found
  found=(${(f)"$("${words[1]}" completion for -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _dsh ]]; then _dsh "$@"; else compdef _dsh dsh; fi
