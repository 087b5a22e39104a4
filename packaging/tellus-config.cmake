# For find_package(tellus). It defines tellus::tellus, tellus::client and tellus::client_lua, which
# are shared, and each of those with _static after its name.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/tellus-targets.cmake")
