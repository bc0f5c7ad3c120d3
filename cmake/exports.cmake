# Lists the functions marked GW_API for the linker. Hidden visibility is not enough: GCC exports cloned functions
# and OpenMP's locks in spite of it.
file(GLOB public_headers CONFIGURE_DEPENDS include/greenwise/*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${public_headers})
foreach(header IN LISTS public_headers)
  file(READ ${header} text)
  string(REGEX MATCHALL "\nGW_API [^;(]*\\(" declarations "${text}")
  list(TRANSFORM declarations REPLACE "^.*[ *\n](gw_[a-z0-9_]+)\\($" "\\1")
  list(APPEND exports ${declarations})
endforeach()
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: @exports@; local: *; };\n" @ONLY)
target_link_options(greenwise_shared PRIVATE "LINKER:--version-script=${PROJECT_BINARY_DIR}/exports.map")
set_property(TARGET greenwise_shared APPEND PROPERTY LINK_DEPENDS ${PROJECT_BINARY_DIR}/exports.map)
