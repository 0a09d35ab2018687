package app

var sandboxRows = rows{}
