/* catalog.h: the server's description of itself, its tools and its resources. Each json_t is the
 * caller's. */
#pragma once
#include "clients/common/json.h"

/* {capabilities, instructions} */
json_t *catalog_server(void);
/* The results of the three list methods. */
json_t *catalog_tools(void);
json_t *catalog_resources(void);
json_t *catalog_templates(void);
