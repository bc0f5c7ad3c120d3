# One extension for every Python from 3.9. In a checkout, build/python is a folder for PYTHONPATH.
find_package(Python 3.9 REQUIRED COMPONENTS Interpreter Development.Module)

file(GLOB extension_sources CONFIGURE_DEPENDS extension/*.c)
add_library(python_package MODULE ${extension_sources})
set(package ${PROJECT_BINARY_DIR}/python/greenwise)
set_target_properties(python_package PROPERTIES PREFIX "" OUTPUT_NAME _core.abi3 LIBRARY_OUTPUT_DIRECTORY ${package})
target_compile_definitions(python_package PRIVATE Py_LIMITED_API=0x03090000)
target_link_libraries(python_package PRIVATE greenwise_shared Python::Module)

file(MAKE_DIRECTORY ${package})
file(GLOB package_files CONFIGURE_DEPENDS greenwise/*.py greenwise/*.pyi greenwise/py.typed)
foreach(file IN LISTS package_files)
  cmake_path(GET file FILENAME name)
  file(RELATIVE_PATH target ${package} ${file})
  file(CREATE_LINK ${target} ${package}/${name} SYMBOLIC)
endforeach()
