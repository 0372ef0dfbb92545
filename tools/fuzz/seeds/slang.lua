-- A comment with { braces.
local insts = {
	{ nop = {} },
	--[[ { hidden = {} }, ]]
	{ Type = {
		hoistable = true, use_other = true,
		{ unit_type = {} },
		{ List = { struct_name = "ListType", operands = { { "item", "IRType" }, { "size", optional = true } } } },
		{ Record = { hoistable = false, parent = true, operands = { "fields", "IRType", variadic = true } } },
	} },
	{ add = { min_operands = 2 } };
}
local function process(insts) return { insts = insts } end
return process(insts)

@@@
return {
	["nop"] = 0,
	["Type.unit_type"] = 1,
	["Type.List"] = 2,
	["Type.Record"] = 3,
	["add"] = 9,
}

@@@
int k_minSupportedModuleVersion = 2;
int k_maxSupportedModuleVersion = 3;
@@@
-- A comment with { braces.
local insts = {
	{ nop = {} },
	--[[ { hidden = {} }, ]]
	{ Type = {
		hoistable = true, use_other = true,
		{ unit_type = {} },
		{ List = { struct_name = "ListType", operands = { { "item", "IRType" }, { "size", optional = true } } } },
		{ Record = { hoistable = false, parent = true, operands = { "fields", "IRType", variadic = true } } },
	} },
	{ sum = { min_operands = 2 } };
}
local function process(insts) return { insts = insts } end
return process(insts)

@@@
return {
	["nop"] = 0,
	["Type.unit_type"] = 1,
	["Type.List"] = 2,
	["Type.Record"] = 3,
	["sum"] = 9,
}
