# cmake -DNAME=symbol -DFROM=file.cl -DTO=file.c -P embed.cmake: writes a file's text as a C string.
file(READ "${FROM}" bytes HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
file(WRITE "${TO}" "const char ${NAME}[] = \"${bytes}\";\n")
