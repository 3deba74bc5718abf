/* image.h: the tool that returns a picture. */
#pragma once
#include "clients/common/json.h"
#include "clients/common/link.h"

/* {mimeType, cols, rows, data}, with the data in base64. NULL on failure. */
json_t *tool_screen_image(struct link *padi, value *args, struct error *err);
