/* Feeds and queues of events. */
/* clang-format off */
