// Everything that a row of calls.txt may name.
#pragma once

#include "base/hash.hpp"
#include "bodies/collectives.hpp"
#include "bodies/communicators.hpp"
#include "bodies/files.hpp"
#include "bodies/lifecycle.hpp"
#include "bodies/messages.hpp"
#include "bodies/one_sided.hpp"
#include "bodies/requests.hpp"
#include "entry/choice.hpp"
