/* image.h: the tool that returns a picture. */
#pragma once
#include "clients/link/json.h"
#include "clients/link/link.h"

/* {mimeType, cols, rows, data}, with the data in base64. NULL on failure. */
json_t *tool_screen_image(struct link *padi, value *args, struct error *err);
