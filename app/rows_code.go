package app

var codeRows = rows{}
