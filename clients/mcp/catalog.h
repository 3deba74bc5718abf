/* catalog.h: how the server describes itself, its tools and its resources. Callers own the JSON. */
#pragma once
#include "proto/wire/json.h"

/* {capabilities, instructions} */
json_t *catalog_server(void);
/* The results of the three list methods. */
json_t *catalog_tools(void);
json_t *catalog_resources(void);
json_t *catalog_templates(void);
