include "Base.td"
class Op<string name, bits<16> Opcode, dag ins = (ins)> { field bits<16> Inst; let Inst{15-0} = Opcode; }
let isTerminator = 1 in {
  def OpHalt : Op<"Op" # "Halt", 0x6> { let size = !add(1, 2); }
  // def OpHidden : Op<"", 7>;
  def inst_OpMix : Op<"OpMix", 5, (ins ID:$a)>;
}
class I<int op, list<Operand> operands = []> : Op<"", op>;
def OpName : I<5, [a, [b], 1]>;
