return {
	["add"] = 0,
	["neg"] = 1,
}
