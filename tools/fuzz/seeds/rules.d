# note
C:\out\a.o b\:: C:\src\a.c my\ file.h \
  $$x\#.h

empty.h:
