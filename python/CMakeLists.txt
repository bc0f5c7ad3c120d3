# One extension for every Python from 3.9. In a checkout, build/python is a folder for PYTHONPATH.
if(SKBUILD)
  set(Python_INCLUDE_DIRS ${GW_CARRY_FROM}/include/python3.9)
else()
  find_package(Python 3.9 REQUIRED COMPONENTS Interpreter Development.Module)
endif()

file(GLOB extension_sources CONFIGURE_DEPENDS extension/*.c)
add_library(python_package MODULE ${extension_sources})
set(package ${PROJECT_BINARY_DIR}/python/greenwise)
set_target_properties(python_package PROPERTIES PREFIX "" OUTPUT_NAME _core.abi3 LIBRARY_OUTPUT_DIRECTORY ${package})
target_compile_definitions(python_package PRIVATE Py_LIMITED_API=0x03090000)
target_include_directories(python_package SYSTEM PRIVATE ${Python_INCLUDE_DIRS})
target_link_libraries(python_package PRIVATE greenwise_shared)

add_executable(launcher EXCLUDE_FROM_ALL launcher.c)

if(SKBUILD)
  set_target_properties(python_package PROPERTIES INSTALL_RPATH "$ORIGIN")
  target_link_options(python_package PRIVATE LINKER:--no-as-needed) # auditwheel must see which libc it is for
  install(TARGETS python_package DESTINATION greenwise)
  install(PROGRAMS $<TARGET_FILE:launcher> DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME greenwise)
  return()
endif()

file(MAKE_DIRECTORY ${package})
file(CREATE_LINK ../../greenwise ${package}/greenwise SYMBOLIC)
file(GLOB package_files CONFIGURE_DEPENDS greenwise/*.py greenwise/*.pyi greenwise/py.typed)
foreach(file IN LISTS package_files)
  cmake_path(GET file FILENAME name)
  file(RELATIVE_PATH target ${package} ${file})
  file(CREATE_LINK ${target} ${package}/${name} SYMBOLIC)
endforeach()
