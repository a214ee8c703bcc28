# For find_package(ketla). ketla::ketla needs no other package: its backends load at run time.
include("${CMAKE_CURRENT_LIST_DIR}/ketla-targets.cmake")
