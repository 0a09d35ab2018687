package app

var agentRows = rows{}
