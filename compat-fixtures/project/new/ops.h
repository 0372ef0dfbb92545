enum Opcode {
    OP_PUSH,
    OP_POP,
    OP_DUP,
    OP_ADD,
    OP_JUMP,
    OP_RETURN,
    OP_COUNT
};
