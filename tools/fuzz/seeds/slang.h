#define PARENT kIROpFlag_Parent
INST(Nop, nop, 0, 0)
/* INST(Hidden, hidden, 0, 0) */
FOREACH_BASE_TYPE(BASE)
INST(Add, add, 2, 0)
INST(ListType, List, -1, USE_OTHER | HOISTABLE)
INST_RANGE(Type, ListType, ListType)

@@@
#define PARENT kIROpFlag_Parent
INST(Nop, nop, 0, 0)
/* INST(Hidden, hidden, 0, 0) */
FOREACH_BASE_TYPE(BASE)
INST(Sub, sub, 2, PARENT)
INST(ListType, List, -1, USE_OTHER | HOISTABLE)
INST_RANGE(Type, ListType, ListType)

@@@
#define FOREACH_BASE_TYPE(X) \
    X(Void) \
    X(Bool) \
