# The program and the library find their modules and models beside their own files. So all of these go in one
# folder, lib/greenwise or the Python package, and bin/ and lib/ get links into it.
include(GNUInstallDirs)

set(binaries greenwise greenwise_shared ${core_modules})
if(SKBUILD)
  set(home greenwise)
  set(namelink NAMELINK_SKIP)
  list(APPEND binaries greenwise-http)
else()
  set(home ${CMAKE_INSTALL_LIBDIR}/greenwise)
  foreach(module IN ITEMS greenwise-http greenwise-video greenwise-cuda)
    if(TARGET ${module})
      list(APPEND binaries ${module})
    endif()
  endforeach()
endif()

set(private_binaries ${binaries})
list(REMOVE_ITEM private_binaries greenwise_shared)
install(TARGETS ${private_binaries} DESTINATION ${home})
install(TARGETS greenwise_shared EXPORT greenwise LIBRARY DESTINATION ${home} ${namelink}
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY models DESTINATION ${home} PATTERN recipes EXCLUDE PATTERN streets EXCLUDE
        PATTERN README.md EXCLUDE)

# MPI belongs to the machine, and must match its mpirun, so its libraries are not carried.
if(TARGET greenwise-mpi)
  set(mpi_module greenwise-mpi)
  set_target_properties(greenwise-mpi PROPERTIES INSTALL_RPATH "${OPEN_MPI_LIBRARY_DIRS}")
  install(TARGETS greenwise-mpi DESTINATION ${home})
endif()

# One run path serves the build and the install. To leave room for a second, CMake would pad the first with
# empty entries, and those load libraries from the working folder.
set_target_properties(${binaries} ${mpi_module} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
if(GW_CARRY_FROM)
  find_package(Python 3.9 REQUIRED COMPONENTS Interpreter)
  set_target_properties(${binaries} PROPERTIES INSTALL_RPATH "$ORIGIN/libraries")
  if(NOT SKBUILD) # $ORIGIN is lib/ to whatever opens the library by its link
    set_property(TARGET greenwise_shared APPEND PROPERTY INSTALL_RPATH "$ORIGIN/greenwise/libraries")
  endif()
  list(APPEND CMAKE_BUILD_RPATH ${GW_CARRY_FROM}/lib)
endif()
set_property(TARGET ${binaries} ${mpi_module} APPEND PROPERTY INSTALL_RPATH ${CMAKE_BUILD_RPATH})

if(NOT SKBUILD)
  install(DIRECTORY include/greenwise TYPE INCLUDE)

  include(CMakePackageConfigHelpers)
  write_basic_package_version_file(greenwise-config-version.cmake COMPATIBILITY SameMinorVersion)
  set_target_properties(greenwise_shared PROPERTIES EXPORT_NAME greenwise)
  set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/greenwise)
  install(EXPORT greenwise NAMESPACE greenwise:: FILE greenwise-config.cmake DESTINATION ${package_folder})
  install(FILES ${PROJECT_BINARY_DIR}/greenwise-config-version.cmake DESTINATION ${package_folder})

  file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(cmake/greenwise.pc.in greenwise.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/greenwise.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()

list(TRANSFORM binaries REPLACE ".+" "$<TARGET_FILE_NAME:\\0>" OUTPUT_VARIABLE binary_names)
if(SKBUILD) # the compiler gave these a run path into its own folder too
  list(APPEND binary_names $<TARGET_FILE_NAME:python_package> ${SKBUILD_SCRIPTS_DIR}/greenwise)
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cmake/finish-install.cmake.in)
file(READ cmake/finish-install.cmake.in finish)
string(CONFIGURE "${finish}" finish @ONLY)
install(CODE "${finish}")
