# Completion of kolu for bash. kolu itself says what can come next.
_kolu() {
	local line=${COMP_LINE:0:COMP_POINT} kind candidate
	COMPREPLY=()
	{
		read -r kind
		while IFS= read -r candidate; do
			COMPREPLY+=("$candidate")
		done
	} < <(command "${1/#\~\//$HOME/}" completion bash --line="$line" --kept="${line%"$2"}" \
		2>/dev/null </dev/null)

	case $kind in
	parts) compopt -o nospace ;;
	files) compopt -o default ;;
	directories) compopt -o dirnames ;;
	commands)
		compopt -o default -o filenames
		mapfile -t COMPREPLY < <(compgen -c -- "$2")
		;;
	esac
}
complete -F _kolu kolu
