#include "padi/sensors/agents/adapter.h"

#define ADAPTER_ADDRESS(program, ...) &adapter_##program,
const struct adapter *const adapters[] = { AGENTS(ADAPTER_ADDRESS) NULL };

const struct adapter *adapter_of_kind(const char *kind)
{
	for (size_t i = 0; adapters[i]; i++)
		if (streq(adapters[i]->kind, kind))
			return adapters[i];
	return NULL;
}
