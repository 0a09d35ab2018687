package app

var adaptersRows = rows{}
