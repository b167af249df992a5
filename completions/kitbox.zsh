#compdef kitbox
# Completion for zsh. The program itself works out the words.

_kitbox() {
	local line entry failed=1
	local -a lines whole unfinished
	lines=("${(@f)$(${${(Q)words[1]}/#\~/$HOME} complete -- \
		"${(@)words[1,CURRENT-1]}" "$QIPREFIX$PREFIX" 2>/dev/null)}")

	for line in "${(@)lines[2,-1]}"; do
		entry=${${${line%%$'\t'*}//\\/\\\\}//:/\\:}${${line#*$'\t'}:+:${line#*$'\t'}}
		if [[ ${line%%$'\t'*} == *[=:] ]]; then
			unfinished+=("$entry")
		else
			whole+=("$entry")
		fi
	done
	_describe -t values kitbox whole -- unfinished -S '' && failed=0
	if [[ $lines[1] == files* ]]; then
		compset -P '--*='
		_files && failed=0
	fi
	return failed
}

if [[ $funcstack[1] == _kitbox ]]; then
	_kitbox "$@"
else
	compdef _kitbox kitbox
fi
