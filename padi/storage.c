#include "padi/storage.h"

#include "padi/authored/ledger.h"

const char *storage_warning(void)
{
	return ledger_problem() ? ledger_problem()->message : NULL;
}
