# llama-cpp-python forces llama.cpp's command-line support library on. Nothing loads it, and it
# takes longer to compile than all the rest. An ordinary variable hides the forced one.
set(LLAMA_BUILD_COMMON OFF)
