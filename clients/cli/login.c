#include "clients/cli/login.h"

int login_share_agent(struct invocation *in, struct caller *caller, struct error *err)
{
	if (!getenv("SSH_AUTH_SOCK") || !endpoint_sees_caller(&in->endpoint))
		return 0;
	if (link_open(&in->padi, err) < 0)
		return -1;
	endpoint_share_login(&in->endpoint, false);
	env_set(&caller->env, "SSH_AUTH_SOCK", getenv("SSH_AUTH_SOCK"));
	return 0;
}
