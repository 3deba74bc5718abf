/* catalog.h: what the server says that it offers. Each json_t is the caller's. */
#pragma once
#include "clients/common/json.h"

/* {capabilities, instructions} */
json_t *catalog_introduction(void);
/* The results of the three list methods. */
json_t *catalog_tools(void);
json_t *catalog_resources(void);
json_t *catalog_templates(void);
