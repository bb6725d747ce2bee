# Bash completion for msprof-host. The words come from --help, so they cannot fall behind.

_msprof_host_commands() {
    "$@" --help 2>/dev/null | sed -n '/^Subcommands:/,/^$/s/^  \([a-z]\+\) .*/\1/p'
}

_msprof_host_flags() {
    "$@" --help 2>/dev/null | sed -n 's/^  \(-[^ ]*\).*/\1/p' | tr , '\n'
}

# Completing must run no plugin's code, so only file names are looked at.
_msprof_host_plugins() {
    local prefix file
    prefix=$(dirname "$(realpath "$(type -P "$1")")")/..
    for file in "$prefix"/{lib*/msprof-host,lib/*/msprof-host,plugins}/*.so; do
        [[ ! -f $file ]] || basename "$file" .so
    done
}

_msprof_host() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local command=("${COMP_WORDS[0]/#\~/$HOME}") commands word words lead=
    commands=$(_msprof_host_commands "${command[@]}")
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ -n $word && $'\n'$commands$'\n' == *$'\n'"$word"$'\n'* ]]; then
            command+=("$word")
            commands=$(_msprof_host_commands "${command[@]}")
        fi
    done
    [[ $current != -* ]] || previous=-
    case $previous in
    -) words=$(_msprof_host_flags "${command[@]}") ;;
    --plugins | --disable | info) words=$(_msprof_host_plugins "${command[0]}") ;;
    --export) words='csv sqlite trace' ;;
    --format) words='table csv json' ;;
    --lang) words='cpp c' ;;
    -*) words= ;; # bash then offers files
    *)
        words=$commands
        # An input may stand where a command can.
        ((${#command[@]} > 1)) || compopt -o plusdirs 2>/dev/null
        ;;
    esac
    [[ $current != *,* ]] || lead=${current%,*},
    mapfile -t COMPREPLY < <(compgen -P "$lead" -W "$words" -- "${current##*,}")
}

complete -o default -F _msprof_host msprof-host
