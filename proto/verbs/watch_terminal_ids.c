#include "proto/verbs/watch_terminal_ids.h"

#include <ctype.h>

bool watch_id_parse(struct bytes text, char id_out[static ID_SIZE])
{
	char id[ID_SIZE] = "";

	if (text.len != ID_LEN)
		return false;
	for (size_t i = 0; i < text.len; i++)
		id[i] = (char)tolower(text.ptr[i]);
	if (!id_valid(bytes_of(id)))
		return false;
	id_copy(id_out, id);
	return true;
}

int watch_id_self(struct bytes variable, char id_out[static ID_SIZE], struct error *err)
{
	if (!variable.len)
		return FAIL(err, ERR_IGNORE_SELF_UNRESOLVABLE,
		            "there is no own terminal to ignore, as $KAVAL_TERMINAL_ID is not set; "
		            "run this inside a kolu terminal, or name the terminal to ignore");
	if (!watch_id_parse(variable, id_out))
		return FAIL(
		        err, ERR_IGNORE_SELF_INVALID,
		        "$KAVAL_TERMINAL_ID is '%.*s', which is not a terminal's id; mend it, or "
		        "name the terminal to ignore",
		        (int)MIN(variable.len, 80), variable.ptr);
	return 0;
}
