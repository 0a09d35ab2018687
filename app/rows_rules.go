package app

var rulesRows = rows{}
