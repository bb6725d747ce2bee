test('sdk', executable('sdk-tests', 'decimal_test.cpp', dependencies: unit_dep))
