# A build step: makes each link that <folder>/places.txt lists, to the package of that name in
# <folder>. Links stay right when a package is rebuilt, and cost no space.

cmake_minimum_required(VERSION 3.25)
file(READ "${folder}/places.txt" links)
foreach(link IN LISTS links)
  cmake_path(GET link PARENT_PATH place)
  cmake_path(GET link FILENAME file)
  file(MAKE_DIRECTORY "${place}")
  file(CREATE_LINK "${folder}/${file}" "${link}" SYMBOLIC)
endforeach()
file(TOUCH "${folder}/placed.stamp")
