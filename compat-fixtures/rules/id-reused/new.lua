return {
	["add"] = 0,
	["negate"] = 1,
}
