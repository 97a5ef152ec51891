#pragma once

/* The worker process: loads one backend module and answers the supervisor until it hangs up. Returns the exit status.
 */
int worker_serve(const char *module, unsigned input_count);
