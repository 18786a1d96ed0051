# Writes OUTPUT, a C string that changes whenever a file under ROOT's lib or
# include does. The compile cache tells builds apart by it.

file(GLOB_RECURSE sources ${ROOT}/lib/* ${ROOT}/include/*)
set(digests "")
foreach(source IN LISTS sources)
  file(SHA256 ${source} digest)
  string(APPEND digests ${digest})
endforeach()
string(SHA256 digest "${digests}")
file(WRITE ${OUTPUT} "\"${digest}\"\n")
