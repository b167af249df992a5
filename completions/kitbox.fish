# Completion for fish. The program itself works out the words.

function __kitbox_lines
    set -l words (commandline --tokenize --current-process --cut-at-cursor)
    set -l program (string replace --regex '^~/' $HOME/ -- $words[1])
    set -l word (commandline --current-token --cut-at-cursor)
    command -q $program
    and command $program complete -- (string escape -- $words) "$word" 2>/dev/null
end

function __kitbox_words
    set -l lines (__kitbox_lines)
    string join \n -- $lines[2..]
end

function __kitbox_takes_files
    set -l lines (__kitbox_lines)
    string match --quiet 'files*' -- "$lines[1]"
end

complete --command kitbox --no-files --arguments '(__kitbox_words)'
complete --command kitbox --force-files --condition __kitbox_takes_files
