package app

var modelsRows = rows{}
