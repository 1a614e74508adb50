// The library's version. CMakeLists.txt and pyproject.toml read it from here.
#pragma once

#define TERCET_VERSION "0.1.0"
