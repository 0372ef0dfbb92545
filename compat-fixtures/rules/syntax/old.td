class Inst<bits<16> opcode, list<Operand> operands>;

def OpNop : Inst<0, []>;
def OpUndef : Inst<1, [Type, Result]>;
def OpName : Inst<5, [Id, String]>;
