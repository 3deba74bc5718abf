#include "padi/sensors/launcher/launch.h"

void launch_request_free(struct launch_request *r)
{
	free(r->line);
	free(r->directory);
	free(r->path);
	strv_free(&r->variables);
	*r = (struct launch_request){ 0 };
}

void launch_free(struct launch *l)
{
	launcher_free(&l->launcher);
	strv_free(&l->argv);
	*l = (struct launch){ 0 };
}
