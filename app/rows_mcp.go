package app

var mcpRows = rows{}
