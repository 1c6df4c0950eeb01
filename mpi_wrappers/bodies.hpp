// Everything that a row of calls.txt may name.
#pragma once

#include "collectives.hpp"
#include "communicators.hpp"
#include "lifecycle.hpp"
#include "messages.hpp"
#include "requests.hpp"
