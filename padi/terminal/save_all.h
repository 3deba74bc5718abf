/* save_all.h: save every terminal before padi leaves. In both calls done runs once, never from
 * inside the call, and with the first failure if there was one. */
#pragma once
#include "padi/base/job.h"

/* Write every record and screen that is not on the disk yet, and leave the terminals running. It
 * carries on past a failure, and gives up on a disk that has hung. */
void save_all(job_done *done, void *context);

/* For `kolu stop --park`: save every active terminal, then end its processes and leave it parked.
 * If any cannot be saved, none is ended. */
void save_all_and_park(job_done *done, void *context);
