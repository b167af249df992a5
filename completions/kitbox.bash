# shellcheck shell=bash
# Completion for bash. The program itself works out the words.

_kitbox() {
	local kind word candidate before='' breaks=${COMP_WORDBREAKS//[^=:]/}
	COMPREPLY=()
	{
		IFS=$'\t' read -r kind word || return 0
		# Bash replaces only what follows the last "=" or ":".
		[[ -z $breaks ]] || before=${word%"${word##*["$breaks"]}"}
		while IFS=$'\t' read -r candidate _; do
			printf -v candidate %q "${candidate#"$before"}"
			COMPREPLY+=("$candidate")
		done
	} < <("${1/#\~/$HOME}" complete -- "${COMP_LINE:0:COMP_POINT}" 2>/dev/null)

	if [[ ${#COMPREPLY[@]} == 1 && ${COMPREPLY[0]} == *[=:] ]]; then
		compopt -o nospace
	fi
	# Bash turns to file names when there is no other word. An empty word could be either.
	if [[ $kind == files && (-z $word || ${#COMPREPLY[@]} == 0) ]]; then
		COMPREPLY=()
		compopt -o default
	fi
}

complete -F _kitbox kitbox
