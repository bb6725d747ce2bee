// Running other programs.
#pragma once

#include "base/names.hpp"

#include <sys/types.h>

namespace host {

// Starts a program found on PATH with the given standard input and output (-1 for /dev/null).
// A detached one gets its own session and no standard error, so it outlives a Ctrl-C in silence.
pid_t spawn(const Names& arguments, int input, int output, bool detached = false);

// The wait status.
int wait_for(pid_t process);

// A word that a POSIX shell reads back unchanged.
std::string shell_word(std::string_view text);

} // namespace host
